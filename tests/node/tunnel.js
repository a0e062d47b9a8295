// Puts TLS in front of a loopback port, and a CONNECT proxy in front of that. Prints both ports, then a line for each
// tunnel. Arguments: the port, a key file and a certificate file.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import net from "node:net";
import tls from "node:tls";

const [target, key, cert] = process.argv.slice(2);

function join(socket, port) {
  const upstream = net.connect(Number(port), "127.0.0.1");
  socket.on("error", () => upstream.destroy()).pipe(upstream.on("error", () => socket.destroy())).pipe(socket);
}

const secure = tls.createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (socket) => join(socket, target));
const proxy = http.createServer().on("connect", (request, socket) => {
  console.log(request.url);
  socket.write("HTTP/1.1 200 OK\r\n\r\n");
  join(socket, secure.address().port);
});
await Promise.all([secure, proxy].map((server) => once(server.listen(0, "127.0.0.1"), "listening")));
console.log(secure.address().port, proxy.address().port);
