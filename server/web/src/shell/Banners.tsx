import { deployment } from "../live/store";
import { Icon } from "../ui";
import { warnings } from "./warnings";

export function ExerciseBanner() {
  if (!deployment.value?.exercise) return null;
  const [mark, meaning] = deployment.value.simulated
    ? ["SIMULATED", "The city and all its data are made up."]
    : ["EXERCISE", "Nothing shown here is a real alarm."];
  return (
    <aside class="exercise" aria-label="Exercise">
      <strong>{mark}</strong> {meaning}
    </aside>
  );
}

export function Warnings() {
  return (
    <div class="warnings">
      {warnings.value.map(({ title, detail, tone, href }) => (
        <div key={title} class={`warning tone-${tone}`}>
          <Icon name="alert" />
          <p>
            {/* Only the title is announced, since the detail changes with every minute. */}
            <strong role="alert">{title}.</strong> {detail} {href && <a href={href}>See the sources</a>}
          </p>
        </div>
      ))}
    </div>
  );
}
