shoal_folder(client
  SOURCES client.cpp computation.cpp mailbox.cpp questions.cpp session.cpp
  USES array comm cluster)
