/** Upstash's REST protocol. */
import { type Context, Hono } from "hono";
import type { Env } from "../../env.ts";
import { ReplyError } from "../../protocol/errors.ts";
import { ShardLink, UnknownOutcomeError } from "../../routing/shard-link.ts";
import { isToken } from "../token.ts";
import { readBody } from "./body.ts";
import { requestedFormat } from "./format.ts";
import { commandFromJson, pipelineFromJson } from "./json-commands.ts";
import { commandFromPath } from "./path-command.ts";
import { Responder } from "./responder.ts";

type RequestContext = Context<{ Bindings: Env }>;

const METHODS = ["GET", "HEAD", "POST", "PUT"];

function isAuthorized({ env, req }: RequestContext): boolean {
  const inQuery = req.url.includes("?") ? req.query("_token") : undefined;
  return isToken(env, inQuery ?? req.raw.headers.get("authorization")?.replace(/^bearer +/i, "") ?? "");
}

function errorResponse(message: string, status: number): Response {
  return Response.json({ error: message }, { status });
}

/** A route that runs the commands which `decode` finds in an authorized request. */
function commandRoute(decode: (body: Uint8Array, url: string) => Uint8Array, isPipeline: boolean) {
  return async (context: RequestContext): Promise<Response> => {
    const request = context.req.raw;
    const { method } = request;
    if (!METHODS.includes(method))
      return new Response(null, { status: 405, headers: { allow: METHODS.join(", ") } });
    if (!isAuthorized(context)) return errorResponse("WRONGPASS invalid or missing auth token", 401);
    if (method === "HEAD") return new Response(null);
    const format = requestedFormat(request.headers);
    const link = new ShardLink(context.env, context.executionCtx);
    try {
      const commands = decode(await readBody(request, link.reservation), request.url);
      return await new Responder(request, link, format, isPipeline).respond(commands);
    } catch (error) {
      link.reservation.hold(0);
      throw error;
    }
  };
}

export const app = new Hono<{ Bindings: Env }>({ strict: false })
  .get("/health", ({ env }) =>
    env.SKERRY_TOKEN
      ? Response.json({ status: "ok" })
      : errorResponse("ERR the secret SKERRY_TOKEN is not set", 503),
  )
  .all("/", commandRoute(commandFromJson, false))
  .all("/pipeline", commandRoute(pipelineFromJson, true))
  // Any other path is a command. As a wildcard route it would match those above too, and slow them down.
  .notFound(commandRoute(commandFromPath, false))
  .onError((error) => {
    if (error instanceof ReplyError) return errorResponse(error.message, 400);
    if (error instanceof UnknownOutcomeError) return errorResponse(error.message, 503);
    console.error(error);
    return errorResponse("ERR internal error, which the log describes", 500);
  });
