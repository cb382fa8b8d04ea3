/**
 * RESP over WebSocket, as far as the Worker has a part in it. A socket ends in one of its database's `Sockets`
 * objects. One that comes with no token stays in the Worker until AUTH or HELLO shows one, so that a stranger
 * reaches no object. The Worker then passes its messages on.
 */
import type { Grant } from "../../access/grant.ts";
import type { Env } from "../../env.ts";
import { SOCKET_OBJECTS, UNAUTHENTICATED_SOCKET_MILLISECONDS } from "../../limits.ts";
import { DeniedError, type Link } from "../../routing/link.ts";
import { openLink } from "../../routing/open-link.ts";
import { takeSeat } from "../../routing/seats.ts";
import { locateHolder } from "../../shard/objects.ts";
import { Connection } from "../resp/connection.ts";
import { type ConnectionState, newConnectionState } from "../resp/state.ts";
import { authenticate } from "../token.ts";
import { ABNORMAL_CLOSURE, closeSocket, FrameReader, FrameWriter, NORMAL_CLOSURE, relay } from "./frames.ts";

/** It holds the token. The platform's logs leave out a header with "auth" in its name. */
const STATE_HEADER = "skerry-auth-state";

export function stateIn(request: Request): ConnectionState {
  return JSON.parse(decodeURIComponent(request.headers.get(STATE_HEADER) as string));
}

function openSocket(env: Env, { database }: Grant, state: ConnectionState): Promise<Response> {
  return locateHolder(env, database, Math.floor(Math.random() * SOCKET_OBJECTS)).fetch("https://sockets/", {
    headers: { upgrade: "websocket", [STATE_HEADER]: encodeURIComponent(JSON.stringify(state)) },
  });
}

/** Resolves once the socket's object, if it reached one, has dealt with all that the client sent. */
async function serveStranger(
  socket: WebSocket,
  input: FrameReader,
  env: Env,
  context: Pick<ExecutionContext, "waitUntil">,
) {
  const output = new FrameWriter(socket, () => input.end());
  const reading = new AbortController();
  const { signal } = reading;
  socket.addEventListener("message", ({ data }) => input.push(data), { signal });
  for (const type of ["close", "error"] as const)
    socket.addEventListener(type, () => input.end(), { signal });
  let grant: Grant | undefined;
  const admit = (token: string): Link | undefined => {
    grant = authenticate(env, token);
    return grant && openLink(env, context, grant);
  };
  const connection = new Connection({ input, output, admit, handsOver: true });
  const timer = setTimeout(
    () => connection.hangUp("NOAUTH Authentication required."),
    UNAUTHENTICATED_SOCKET_MILLISECONDS,
  );
  await connection.serve().finally(() => clearTimeout(timer));
  if (!grant) return closeSocket(socket, NORMAL_CLOSURE);

  const response = await openSocket(env, grant, connection.session.state);
  const inner = response.webSocket;
  if (!inner) return closeSocket(socket, ABNORMAL_CLOSURE, (await response.json<{ error: string }>()).error);
  inner.binaryType = "arraybuffer";
  inner.accept();
  reading.abort();
  for (const bytes of [connection.framer.unread, input.takeUnread()]) inner.send(bytes.slice());
  relay(socket, inner);
  relay(inner, socket);
  if (input.ended) closeSocket(inner, NORMAL_CLOSURE);
  await new Promise((resolve) => {
    for (const type of ["close", "error"] as const) inner.addEventListener(type, resolve);
  });
}

/** `token` is the one in the request, if it has any. */
export async function upgrade(
  request: Request,
  token: string | undefined,
  env: Env,
  context: Pick<ExecutionContext, "waitUntil">,
): Promise<Response> {
  if (request.headers.get("upgrade")?.toLowerCase() !== "websocket") {
    const error = "ERR this path takes a WebSocket";
    return Response.json({ error }, { status: 426, headers: { upgrade: "websocket" } });
  }
  if (token !== undefined) {
    const grant = authenticate(env, token);
    if (!grant) throw new DeniedError();
    return openSocket(env, grant, { ...newConnectionState(), token });
  }
  const leaveSeat = takeSeat();
  const [client, socket] = Object.values(new WebSocketPair());
  for (const type of ["close", "error"] as const) socket.addEventListener(type, leaveSeat);
  socket.binaryType = "arraybuffer";
  // A client that has only stopped sending still gets its replies.
  socket.accept({ allowHalfOpen: true });
  const input = new FrameReader();
  // The request ends when the client closes, which may be before its last commands have been passed on.
  context.waitUntil(
    serveStranger(socket, input, env, context)
      .catch((error) => {
        console.error(error);
        closeSocket(socket, ABNORMAL_CLOSURE);
      })
      // No close event comes from a client that ignores being closed.
      .finally(() => {
        leaveSeat();
        input.abandon();
      }),
  );
  return new Response(null, { status: 101, webSocket: client });
}
