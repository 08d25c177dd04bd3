shoal_folder(dashboard
  SOURCES dashboard.cpp history.cpp http_server.cpp metrics.cpp state_json.cpp task_stream.cpp
  USES comm
  LIBRARIES nlohmann_json::nlohmann_json)
foreach(file page.html page.css page.js)
  shoal_embed(shoal_dashboard ${CMAKE_CURRENT_SOURCE_DIR}/${file})
endforeach()
