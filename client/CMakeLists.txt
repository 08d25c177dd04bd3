shoal_folder(client
  SOURCES client.cpp client_device.cpp collection.cpp computation.cpp dlpack.cpp mailbox.cpp npy_files.cpp persisted.cpp
          questions.cpp result_pool.cpp session.cpp uploads.cpp
          futures.cpp futures_link.cpp futures_watch.cpp task_calls.cpp watch.cpp
          explain.cpp findings.cpp progress_display.cpp
  USES array task comm device cluster
  LIBRARIES dlpack::dlpack)
