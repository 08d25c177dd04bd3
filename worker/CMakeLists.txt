shoal_folder(worker
  SOURCES batch_runner.cpp block_runner.cpp extent_pool.cpp run.cpp slab_growth.cpp task_runner.cpp worker.cpp
          worker_advance.cpp worker_events.cpp
  USES core comm device task)
