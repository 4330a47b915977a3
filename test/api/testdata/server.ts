// The least app around the code in docs/getting-started/integration.md.
import { createServer, type IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import { receiveWebhook, redeem, startVerification } from "./counterfoil.js";

async function answer(request: IncomingMessage): Promise<[status: number, body: string]> {
  const url = new URL(request.url ?? "", "http://app");
  const field = (name: string) => url.searchParams.get(name) ?? "";
  switch (url.pathname) {
    case "/start":
      return [200, await startVerification(field("user"), field("email"), field("key"))];
    case "/redeem": {
      const proof = await redeem(field("result"), field("key"));
      return [200, `${proof.user_id} ${proof.email}`];
    }
    default:
      return [receiveWebhook(await text(request), request.headers as Record<string, string>), ""];
  }
}

const [host, port] = (process.env.ADDRESS ?? "").split(":");
createServer(async (request, response) => {
  const [status, body] = await answer(request).catch((error: Error) => [500, error.message] as const);
  response.writeHead(status).end(body);
}).listen(Number(port), host, () => console.log("listening"));
