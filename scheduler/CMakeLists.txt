shoal_folder(scheduler
  SOURCES catalogue.cpp order.cpp placement.cpp planner.cpp scheduler.cpp scheduler_handover.cpp
          scheduler_state.cpp
          task_queue.cpp
  USES core comm)
