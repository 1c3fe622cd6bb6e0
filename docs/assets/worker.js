// The worker behind python.js: Pyodide, with the book's code unpacked in it.
import { loadPyodide } from "./pyodide/pyodide.mjs";

const url = (path) => new URL(path, import.meta.url).href;

// An import statement cannot wait for a promise, so this request blocks the worker.
function downloadWheel(name) {
  const request = new XMLHttpRequest();
  request.open("GET", url(`pyodide/${name}.whl`), false);
  request.responseType = "arraybuffer";
  try {
    request.send();
  } catch {
    return undefined;
  }
  return request.status === 200 ? request.response : undefined;
}

async function downloadCode() {
  const response = await fetch(self.name); // python.js names a worker after its code
  if (!response.ok) throw new Error(`code.zip: status ${response.status}`);
  return response.arrayBuffer();
}

async function start() {
  const [pyodide, code] = await Promise.all([
    loadPyodide({
      indexURL: url("pyodide/"),
      env: { PYTHONPATH: "/book" },
      stdin: () => null,
      stdout: () => {},
      stderr: () => {},
    }),
    downloadCode(),
  ]);
  // WebKit ends a worker only when it is in JavaScript, so a stopped loop would spin on.
  // Nothing writes to this buffer, but Python keeps coming out to look at it.
  pyodide.setInterruptBuffer(new Int32Array(1));
  pyodide.unpackArchive(code, "zip", { extractDir: "/book" });
  pyodide.runPython("import importlib; importlib.invalidate_caches()");
  const worker = pyodide.pyimport("scripts.browser.worker");
  worker.start(downloadWheel);
  return worker.serve;
}

// Whatever is thrown here, Python cannot go on: its own exceptions end in `serve`.
const crash = (error) => postMessage(JSON.stringify({ crash: String(error) }));

// When its WebAssembly does not arrive, Pyodide only warns, and then waits for ever.
const instantiate = WebAssembly.instantiateStreaming;
WebAssembly.instantiateStreaming = (...args) => {
  const instance = instantiate(...args);
  instance.catch(crash);
  return instance;
};

const ready = start();
ready.then(() => postMessage(JSON.stringify({ ready: true })), crash);

onmessage = ({ data }) => {
  ready.then((serve) => serve(data, (reply) => postMessage(reply))).catch(crash);
};
