// The real binary, serving on a free port from a temporary folder.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import type { Role } from "../../src/api/types";

export const BINARY = resolve(
  process.env.ROUNDTABLE_BIN ?? join(import.meta.dirname, "../../../../target/debug/roundtable"),
);
export const PASSWORD = "correct horse battery";

export class Service {
  readonly folder = mkdtempSync(join(tmpdir(), "roundtable-"));
  /** Such as `http://127.0.0.1:41234`. */
  url = "";
  /** All that it has logged, over all its starts. */
  log = "";
  private process: ChildProcess | undefined;
  private readonly tokens = new Map<string, string>();
  private readonly users = new Set<string>();

  write(name: string, content: string | Uint8Array): void {
    const path = join(this.folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }

  /** Serves `deployment.toml`. After `kill` or `stop`, it does so on the same data and port. */
  async start(more: readonly string[] = []): Promise<void> {
    const listen = this.url ? new URL(this.url).host : "127.0.0.1:0";
    const child = spawn(BINARY, ["serve", "deployment.toml", "--data", "data", "--listen", listen, ...more], {
      cwd: this.folder,
    });
    this.process = child;
    child.stderr.on("data", (text) => {
      this.log += text;
    });
    this.url = await new Promise((found, failed) => {
      let printed = "";
      child.stdout.on("data", (text) => {
        printed += text;
        const url = /(http:\/\/\S+)\n/.exec(printed)?.[1];
        if (url) found(url);
      });
      child.on("error", failed);
      child.on("close", () => failed(new Error(`the service did not start:\n${this.log}`)));
    });
  }

  /** `kill -9`. */
  kill(): Promise<void> {
    return this.end("SIGKILL");
  }

  stop(): Promise<void> {
    return this.end("SIGTERM");
  }

  async remove(): Promise<void> {
    await this.kill();
    rmSync(this.folder, { recursive: true, force: true });
  }

  private async end(signal: NodeJS.Signals): Promise<void> {
    if (this.process?.kill(signal)) await once(this.process, "exit");
    this.process = undefined;
  }

  /** Runs a command on its data folder, and returns what that prints. */
  run(command: readonly string[], input = ""): string {
    const options = { cwd: this.folder, input, encoding: "utf8", stdio: "pipe" } as const;
    return execFileSync(BINARY, [...command, "--data", "data"], options).trim();
  }

  /** It is created when first asked for. */
  token(role: Role, name: string = role): string {
    const key = `${role} ${name}`;
    const token = this.tokens.get(key) ?? this.run(["token", "create", "--role", role, "--name", name]);
    this.tokens.set(key, token);
    return token;
  }

  /** With `PASSWORD`, unless the user is there already. */
  addUser(name: string, role: Role): void {
    if (!this.users.has(name)) this.run(["user", "add", "--name", name, "--role", role], `${PASSWORD}\n`);
    this.users.add(name);
  }

  /** Calls a route under /api/v1 with a token, by default an admin's, and throws if it is refused. */
  async call<T = unknown>(method: string, path: string, body?: unknown, token = this.token("admin")): Promise<T> {
    const response = await fetch(`${this.url}/api/v1/${path}`, {
      method,
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json", connection: "close" },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return text ? JSON.parse(text) : (undefined as T);
  }

  async list<T>(path: string): Promise<T[]> {
    const page = await this.call<{ features?: T[]; items?: T[] }>("GET", path);
    return page.features ?? page.items ?? [];
  }
}
