import { useState } from "preact/hooks";
import { formatTime, fromLocalInput, timeZone, toLocalInput, zoneName } from "../lib/time";
import { now } from "../live/store";
import { Button, Field, FormDialog } from "../ui";
import { type Period, PRESETS } from "./period";

function describePeriod({ from, to }: Period): string {
  const day = (at: number) => `${toLocalInput(at).slice(0, 10)} ${zoneName(at)}`;
  if (day(from) === day(to)) return `${formatTime(from, "day")}, ${formatTime(from, "bare")} to ${formatTime(to)}`;
  return `${formatTime(from, "dayTime")} to ${formatTime(to, "dayTime")}`;
}

export function PeriodPicker({ period, onChange }: { period: Period; onChange: (period: Period) => void }) {
  const [open, setOpen] = useState(false);
  const present = () => now.peek() ?? period.to;
  const submit = async (form: FormData) => {
    const [from, to] = [fromLocalInput(String(form.get("from"))), fromLocalInput(String(form.get("to")))];
    if (from === null || to === null || from < 0) throw new Error("Give a day and a time for both ends.");
    if (from >= to) throw new Error("The period must end after it starts.");
    if (from >= present()) throw new Error(`That is still to come: it is ${formatTime(present(), "full")} now.`);
    onChange({ from, to: Math.min(to, present()) });
  };
  return (
    <>
      <Button icon="calendar" aria-label={`Period: ${describePeriod(period)}`} onClick={() => setOpen(true)}>
        {describePeriod(period)}
      </Button>
      {open && (
        <FormDialog title="Choose a period" submit="Show" onSubmit={submit} onClose={() => setOpen(false)}>
          <div class="presets">
            {Object.entries(PRESETS).map(([name, preset]) => (
              <Button
                key={name}
                onClick={() => {
                  onChange(preset(present()));
                  setOpen(false);
                }}
              >
                {name}
              </Button>
            ))}
          </div>
          <p class="muted small">Shifts change at 06:00, 14:00 and 22:00. All times are those of {timeZone.value}.</p>
          <Field label="From">
            <input type="datetime-local" name="from" required defaultValue={toLocalInput(period.from)} />
          </Field>
          <Field label="Until">
            <input type="datetime-local" name="to" required defaultValue={toLocalInput(period.to)} />
          </Field>
        </FormDialog>
      )}
    </>
  );
}
