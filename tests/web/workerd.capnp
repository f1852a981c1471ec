# `workerd test` calls the worker's `test`. It opens no socket.
using Workerd = import "/workerd/workerd.capnp";

const config :Workerd.Config = (services = [(name = "main", worker = (
  compatibilityDate = "2024-09-01",
  modules = [(name = "worker.js", esModule = embed "worker.js"), (name = "ep.wasm", wasm = embed "ep.wasm")],
))]);
