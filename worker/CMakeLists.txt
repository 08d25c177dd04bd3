shoal_folder(worker
  SOURCES batch_runner.cpp extent_pool.cpp run.cpp slab_growth.cpp worker.cpp worker_advance.cpp worker_events.cpp
          task_runner.cpp
  USES core comm device)
