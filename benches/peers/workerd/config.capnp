using Workerd = import "/workerd/workerd.capnp";

const config :Workerd.Config = (
  services = [(
    name = "loader",
    worker = (
      modules = [(name = "loader.js", esModule = embed "loader.js")],
      compatibilityDate = "2025-06-01",
      bindings = [(name = "LOADER", workerLoader = ())],
    ),
  )],
  sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "loader")],
);
