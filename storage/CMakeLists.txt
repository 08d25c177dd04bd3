shoal_folder(storage RECURSE USES routines/base LIBRARIES nlohmann_json::nlohmann_json)
