import { useState } from "preact/hooks";
import { api, listAll } from "../api/client";
import { useLoad } from "../lib/hooks";
import { placeName } from "../lib/place";
import { number, percent } from "../lib/words";
import { Button, Empty, Field, FormDialog, Loaded, Table, toast } from "../ui";
import { Section } from "./Section";

/** All that a panel can hold. */
const MOST_MEMBERS = 100_000;
const MOST_ROWS = 100;

export function Citizens() {
  const panel = useLoad(
    (signal) => listAll("citizens", { query: { status: "active" }, most: MOST_MEMBERS, signal }),
    [],
  );
  const [search, setSearch] = useState("");
  const [enrolling, setEnrolling] = useState(false);
  const [leaving, setLeaving] = useState<string | null>(null);
  const enrol = async (form: FormData) => {
    const [lon, lat, radius_m] = ["lon", "lat", "radius"].map((name) => Number(form.get(name)));
    const pseudonym = String(form.get("pseudonym")).trim();
    await api.post("citizens", { body: { pseudonym, home: { type: "Point", coordinates: [lon, lat], radius_m } } });
    toast(`${pseudonym} is on the panel`);
    panel.reload();
  };
  const dismiss = async (id: string) => {
    await api.delete("citizens/{pseudonym}", { id });
    toast(`${id} has left the panel`);
    panel.reload();
  };
  const members = panel.data?.items ?? [];
  const found = members.filter(({ pseudonym }) => pseudonym.toLowerCase().includes(search.toLowerCase()));

  const button = (
    <Button kind="primary" icon="plus" onClick={() => setEnrolling(true)}>
      Enrol a citizen
    </Button>
  );
  return (
    <Section
      title="Citizens' panel"
      about="Volunteers who are asked about what goes on near their home."
      action={button}
    >
      <Loaded load={panel}>
        {() =>
          members.length === 0 ? (
            <Empty icon="user" title="Nobody is on the panel" />
          ) : (
            <>
              <div class="row">
                <input
                  type="search"
                  aria-label="Find a pseudonym"
                  placeholder="Find a pseudonym"
                  value={search}
                  onInput={(event) => setSearch(event.currentTarget.value)}
                />
                <span class="muted small">
                  {number(Math.min(found.length, MOST_ROWS))} of {number(members.length)} shown
                </span>
              </div>
              <Table
                caption="Members"
                rows={found.slice(0, MOST_ROWS)}
                rowKey={({ pseudonym }) => pseudonym}
                columns={[
                  { title: "Pseudonym", cell: ({ pseudonym }) => <strong>{pseudonym}</strong> },
                  { title: "Home", cell: ({ home }) => placeName(home) },
                  { title: "Answers", numeric: true, cell: ({ answers }) => number(answers) },
                  { title: "Checked", numeric: true, cell: ({ checked }) => number(checked) },
                  { title: "Reliability", numeric: true, cell: ({ reliability }) => percent(reliability) },
                  {
                    title: "Actions",
                    numeric: true,
                    cell: ({ pseudonym }) => (
                      <Button small aria-label={`Dismiss ${pseudonym}`} onClick={() => setLeaving(pseudonym)}>
                        Dismiss
                      </Button>
                    ),
                  },
                ]}
              />
            </>
          )
        }
      </Loaded>
      {enrolling && (
        <FormDialog title="Enrol a citizen" submit="Enrol" onSubmit={enrol} onClose={() => setEnrolling(false)}>
          <Field label="Pseudonym" hint="Not their name. Enrol only those who have agreed to it.">
            <input name="pseudonym" required autocomplete="off" />
          </Field>
          <Field label="Latitude" hint="Of their neighbourhood, rather than of their door.">
            <input name="lat" type="number" required step="any" min={-90} max={90} />
          </Field>
          <Field label="Longitude">
            <input name="lon" type="number" required step="any" min={-180} max={180} />
          </Field>
          <Field label="Radius in metres">
            <input name="radius" type="number" required min={1} defaultValue="500" />
          </Field>
        </FormDialog>
      )}
      {leaving && (
        <FormDialog
          title={`Dismiss ${leaving}?`}
          submit="Dismiss from the panel"
          danger
          onSubmit={() => dismiss(leaving)}
          onClose={() => setLeaving(null)}
        >
          <p>They leave the panel with their home, and their open questions lapse.</p>
        </FormDialog>
      )}
    </Section>
  );
}
