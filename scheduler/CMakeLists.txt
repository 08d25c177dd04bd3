shoal_folder(scheduler
  SOURCES catalogue.cpp lineage.cpp order.cpp placement.cpp planner.cpp scheduler.cpp scheduler_dispatch.cpp
          scheduler_handover.cpp scheduler_jobs.cpp scheduler_recovery.cpp scheduler_state.cpp setbacks.cpp
          task_queue.cpp
  USES core comm)
