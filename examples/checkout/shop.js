// The page on one origin, and on another: a bad network -> Semel -> the payments API.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, request as forward } from "node:http";
import { extname } from "node:path";
import { startPaymentsApi, startSemel } from "./programs.js";

const TYPES = { ".html": "text/html; charset=utf-8", ".js": "text/javascript" };

async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  const stop = async () => {
    server.close();
    server.closeAllConnections();
  };
  return { url: `http://127.0.0.1:${server.address().port}`, stop };
}

/** Delivers every request. While `network.toLose` is above 0, a POST's response is dropped on the way back. */
export function startBadNetwork(target, network) {
  return listen((request, response) => {
    const { method, headers, url: path } = request;
    const onward = forward(target, { method, headers, path, agent: false }, (answer) => {
      if (method === "POST" && network.toLose > 0) {
        network.toLose--;
        // Only an answer that has ended is sure to be stored, so that the retry is a replay.
        answer.on("close", () => response.destroy()).resume();
        return;
      }
      // On a reused connection the browser would resend by itself, and the page would show nothing of the loss.
      response.writeHead(answer.statusCode, { ...answer.headers, connection: "close" });
      answer.on("error", () => response.destroy()).pipe(response);
    });
    request.pipe(onward).on("error", () => response.destroy());
  });
}

function fileFor(path) {
  if (path === "/") return "index.html";
  if (path === "/checkout.js") return "checkout.js";
  if (/^\/client\/\w+\.js$/.test(path)) return path.replace("/client/", "../../clients/typescript/dist/");
}

function startPage(shop) {
  return listen(async (request, response) => {
    const lose = /^\/lose\/(\d+)$/.exec(request.url);
    if (lose && request.method === "PUT") {
      shop.toLose = Number(lose[1]);
      return response.writeHead(204).end();
    }
    if (request.url === "/api") return response.end(shop.apiUrl);
    const file = fileFor(request.url);
    const content = file && (await readFile(new URL(file, import.meta.url)).catch(() => null));
    if (!content) return response.writeHead(404).end();
    response.writeHead(200, { "Content-Type": TYPES[extname(file)] }).end(content);
  });
}

export async function openShop() {
  const parts = [];
  const add = (part) => (parts.unshift(part), part.url);
  const shop = { toLose: 0, pageUrl: "", apiUrl: "", paymentsUrl: "", close };
  async function close() {
    for (const part of parts.splice(0)) await part.stop();
  }

  try {
    shop.pageUrl = add(await startPage(shop));
    shop.paymentsUrl = add(await startPaymentsApi());
    const gateway = add(await startSemel(shop.paymentsUrl, `[cors]\norigins = ["${shop.pageUrl}"]`));
    shop.apiUrl = add(await startBadNetwork(gateway, shop));
    return shop;
  } catch (error) {
    await close();
    throw error;
  }
}
