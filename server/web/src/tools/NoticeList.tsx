import { useState } from "preact/hooks";
import { api } from "../api/client";
import type { Notice } from "../api/types";
import { placeName } from "../lib/place";
import { link } from "../lib/router";
import { millis } from "../lib/time";
import { words } from "../lib/words";
import { notices, now } from "../live/store";
import { may } from "../shell/session";
import { Badge, Button, Empty, FormDialog, Time, toast } from "../ui";

/** The notices that are in force or still to come, the earliest first. */
export function NoticeList() {
  const [lifting, setLifting] = useState<Notice | null>(null);
  const all = [...notices.current.value].sort((a, b) => millis(a.start) - millis(b.start));
  const lift = async (id: string) => {
    await api.delete("notices/{id}", { id });
    toast("The notice is lifted.");
  };
  return (
    <>
      {all.length === 0 && (
        <Empty icon="calendar" title="No notices">
          Planned events, road works, hazards and mutes are listed here until they end.
        </Empty>
      )}
      <ul class="bare-list stack">
        {all.map((notice) => (
          <li key={notice.id} class="notice-item">
            <div>
              <a href={link("notices", notice.id)}>{notice.title}</a>{" "}
              {millis(notice.start) <= (now.value ?? 0) ? (
                <Badge tone="accent">In force</Badge>
              ) : (
                <Badge>To come</Badge>
              )}
              <p class="small muted">
                {words(notice.kind)} · {notice.label ? words(notice.label) : "All kinds"} ·{" "}
                {placeName(notice.area) || "Everywhere"}
                <br />
                <Time at={notice.start} /> to <Time at={notice.end} /> · by {notice.posted.by}
              </p>
            </div>
            {may("expert") && (
              <Button small aria-label={`Lift ${notice.title}`} onClick={() => setLifting(notice)}>
                Lift
              </Button>
            )}
          </li>
        ))}
      </ul>
      {lifting && (
        <FormDialog
          title="Lift this notice?"
          submit="Lift it"
          onSubmit={() => lift(lifting.id)}
          onClose={() => setLifting(null)}
        >
          <p>“{lifting.title}” stops applying now.</p>
        </FormDialog>
      )}
    </>
  );
}
