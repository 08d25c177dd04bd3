add_custom_command(
  OUTPUT generated/wire_generated.h
  COMMAND flatbuffers::flatc --cpp -o generated ${CMAKE_CURRENT_SOURCE_DIR}/wire.fbs
  DEPENDS wire.fbs)

shoal_folder(comm
  SOURCES address.cpp decode.cpp encode.cpp event_loop.cpp link.cpp network.cpp peers.cpp ucx_settings.cpp
          ucx_worker.cpp ${CMAKE_CURRENT_BINARY_DIR}/generated/wire_generated.h
  USES core
  LIBRARIES ucx::ucp ucx::ucs)
target_include_directories(shoal_comm SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated
  $<TARGET_PROPERTY:flatbuffers::flatbuffers,INTERFACE_INCLUDE_DIRECTORIES>)
