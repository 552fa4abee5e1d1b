import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test as base, expect, screenshots, TOWN } from "./harness";
import { Service } from "./harness/service";

const SPREAD = `${TOWN}[[source]]\nname = "talk"\nkind = "posts"\n[cluster.regions]\nwest = [50, 6]\neast = [50, 8]\n`;

const test = base.extend({
  service: async ({ deployment }, use) => {
    const service = new Service();
    const program = execFileSync(join(import.meta.dirname, "../../../scripts/nats-server"), { encoding: "utf8" });
    const settings = ["--addr", "127.0.0.1", "--port", "-1", "--jetstream", "--store_dir", service.folder];
    const nats = spawn(program.trim(), settings);
    try {
      service.write("deployment.toml", deployment);
      for await (const line of createInterface(nats.stderr)) {
        const address = /client connections on (\S+)/.exec(line)?.[1];
        if (!address) continue;
        await service.start(["--nats", address]);
        break;
      }
      await use(service);
    } finally {
      await service.kill();
      if (nats.kill("SIGKILL")) await once(nats, "exit");
      await service.remove();
    }
  },
});

test.use({ deployment: SPREAD });

test("a cluster shows its workers, and asks for a standby", async ({ page, open }) => {
  await open("#/sources");
  await expect(page.getByRole("region", { name: "Workers" })).toContainText("core, talk (east), talk (west)");
  await expect(page.getByText("Add 1 worker.")).toBeVisible();
  await expect(page.getByText("2 (1 running)")).toBeVisible();
  await screenshots(page, "cluster");
});
