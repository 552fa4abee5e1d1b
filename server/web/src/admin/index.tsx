import "./admin.css";
import { link, navigate } from "../lib/router";
import { Segmented } from "../ui";
import { Audit } from "./Audit";
import { Citizens } from "./Citizens";
import { Tokens } from "./Tokens";
import { Users } from "./Users";

export { SourcesView } from "./Sources";

const TABS = [
  ["", "Users and tokens"],
  ["citizens", "Citizens"],
  ["audit", "Audit trail"],
] as const;

export function AccessView({ id }: { id?: string }) {
  const tab = TABS.find(([name]) => name === id)?.[0] ?? "";
  return (
    <div class="page">
      <div class="row spread">
        <h1>Access</h1>
        <Segmented label="Part" value={tab} options={TABS} onChange={(name) => navigate(link("access", name))} />
      </div>
      {tab === "" && <Users />}
      {tab === "" && <Tokens />}
      {tab === "citizens" && <Citizens />}
      {tab === "audit" && <Audit />}
    </div>
  );
}
