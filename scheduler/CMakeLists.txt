shoal_folder(scheduler
  SOURCES catalogue.cpp lineage.cpp order.cpp placement.cpp planner.cpp scheduler.cpp scheduler_dispatch.cpp
          scheduler_handover.cpp scheduler_jobs.cpp scheduler_recovery.cpp scheduler_state.cpp setbacks.cpp
          task_attempts.cpp task_dispatcher.cpp task_graph.cpp task_lineage.cpp task_outbox.cpp task_queue.cpp
          task_state.cpp task_values.cpp
          observer.cpp observer_answers.cpp run_tally.cpp scheduler_questions.cpp
  USES core comm dashboard)
