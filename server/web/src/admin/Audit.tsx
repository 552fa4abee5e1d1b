import { useState } from "preact/hooks";
import { listAll } from "../api/client";
import { useLoad } from "../lib/hooks";
import { words } from "../lib/words";
import { Button, Empty, Field, Loaded, Table, Time } from "../ui";
import { Section } from "./Section";

const PAGE = 50;

function Detail({ detail }: { detail: unknown }) {
  const members = Object.entries(detail ?? {});
  if (members.length === 0) return null;
  const note = members.find(([name]) => name === "note")?.[1];
  const lines = members.map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`);
  return (
    <details>
      <summary>{typeof note === "string" ? `“${note}”` : "Show"}</summary>
      <pre class="admin-text">{lines.join("\n")}</pre>
    </details>
  );
}

export function Audit() {
  const [{ most, ...query }, setFilter] = useState({ by: "", subject: "", most: PAGE });
  const trail = useLoad((signal) => listAll("audit", { query, most, signal }), [query.by, query.subject, most]);
  return (
    <Section title="Audit trail" about="Who did what, newest first, by the machine's clock.">
      <form
        class="row admin-filter"
        onSubmit={(event) => {
          event.preventDefault();
          const form = new FormData(event.currentTarget);
          setFilter({ by: String(form.get("by")).trim(), subject: String(form.get("subject")).trim(), most: PAGE });
          trail.reload();
        }}
      >
        <Field label="Who">
          <input name="by" placeholder="Anybody" />
        </Field>
        <Field label="Subject">
          <input name="subject" placeholder="A whole id or name" />
        </Field>
        <Button type="submit" icon="search">
          Find
        </Button>
      </form>
      <Loaded load={trail}>
        {({ items, truncated }) =>
          items.length === 0 ? (
            <Empty icon="search" title="No entry matches" />
          ) : (
            <>
              <Table
                caption="Audit trail"
                rows={items}
                rowKey={({ number }) => number}
                columns={[
                  { title: "When", cell: ({ at }) => <Time at={at} format="full" /> },
                  { title: "Who", cell: ({ by }) => by },
                  { title: "What", cell: ({ what }) => words(what) },
                  { title: "Subject", cell: ({ subject }) => subject },
                  { title: "Detail", cell: ({ detail }) => <Detail detail={detail} /> },
                ]}
              />
              {truncated && <Button onClick={() => setFilter({ ...query, most: most * 2 })}>Show older entries</Button>}
            </>
          )
        }
      </Loaded>
    </Section>
  );
}
