shoal_folder(cluster
  SOURCES cluster_options.cpp contact.cpp gpus.cpp interfaces.cpp local_cluster.cpp process.cpp running_cluster.cpp
          start_report.cpp topology.cpp transports.cpp worker_pool.cpp
  USES scheduler comm)
