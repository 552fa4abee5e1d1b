import { useState } from "preact/hooks";
import { useAction } from "../lib/hooks";
import { activeKeys, keysAreOn, useKeys } from "../lib/keys";
import { link, navigate } from "../lib/router";
import { chosenTheme } from "../lib/theme";
import { formatTime, iso } from "../lib/time";
import { number, words } from "../lib/words";
import { deployment, loaded, now } from "../live/store";
import { Badge, Button, Check, Dialog, Facts, Icon, Popover, Refusal, Segmented } from "../ui";
import { soundIsBlocked, soundIsOn, toggleSound } from "./attention";
import { Logo } from "./Logo";
import { identity, logOut, may } from "./session";
import { VIEWS, type View } from "./views";
import { isCutOff } from "./warnings";

export function Header({ current }: { current: View | undefined }) {
  const views = VIEWS.filter(({ role }) => may(role));
  const [showsKeys, setShowsKeys] = useState(false);
  useKeys([
    ...views.map(({ title, pages }, index) => ({
      key: String(index + 1),
      does: `Go to ${title}`,
      run: () => navigate(link(pages[0])),
    })),
    { key: "?", does: "Show these keys", run: () => setShowsKeys(true) },
  ]);
  return (
    <header class="top">
      <a class="brand" href={link("")}>
        <Logo />
        <span>{deployment.value?.name ?? "Roundtable"}</span>
      </a>
      <nav class="views" aria-label="Views">
        {views.map((view) => (
          <a key={view.title} href={link(view.pages[0])} aria-current={view === current ? "page" : undefined}>
            <Icon name={view.icon} />
            <span>{view.title}</span>
            {view.count && <Count {...view.count} />}
          </a>
        ))}
      </nav>
      <Clock />
      <Sound />
      <Account showKeys={() => setShowsKeys(true)} />
      {showsKeys && (
        <Dialog title="Keys in this view" onClose={() => setShowsKeys(false)}>
          <Facts facts={activeKeys().map(({ key, does }) => [does, <kbd key={key}>{key}</kbd>])} />
        </Dialog>
      )}
    </header>
  );
}

function Count({ of, meaning, tone }: NonNullable<View["count"]>) {
  const amount = of();
  return amount === 0 ? null : (
    <span class={`count tone-${tone}`} title={`${amount} ${meaning}`}>
      {number(amount)}
      <span class="visually-hidden"> {meaning}</span>
    </span>
  );
}

function Clock() {
  return (
    <div class="clock">
      {isCutOff.value ? (
        <Badge tone="danger" icon="alert">
          Offline
        </Badge>
      ) : (
        <Badge tone={loaded.value ? "ok" : "neutral"} icon="pulse">
          {loaded.value ? "Live" : "Connecting"}
        </Badge>
      )}
      {now.value === null ? (
        <span class="muted">No data yet</span>
      ) : (
        <time dateTime={iso(now.value)} title="The service's time">
          <span class="clock-day muted">{formatTime(now.value, "day")} </span>
          <strong>{formatTime(now.value, deployment.value?.clock === "wall" ? "seconds" : "time")}</strong>
        </time>
      )}
    </div>
  );
}

function Sound() {
  if (soundIsBlocked.value) {
    return (
      <Button kind="danger" icon="bellOff" label="Click to allow sound" onClick={toggleSound}>
        <span class="wide-only">Click to allow sound</span>
      </Button>
    );
  }
  const state = soundIsOn.value ? "Sound on" : "Sound off";
  return (
    <Button kind="quiet" icon={soundIsOn.value ? "bell" : "bellOff"} label={state} onClick={toggleSound}>
      <span class="wide-only">{state}</span>
    </Button>
  );
}

const THEMES = [
  ["system", "As the system"],
  ["light", "Light"],
  ["dark", "Dark"],
] as const;

function Account({ showKeys }: { showKeys: () => void }) {
  const action = useAction();
  if (!identity.value) return null;
  const { name, role } = identity.value;
  const children = <span class="wide-only account-name">{name}</span>;
  return (
    <Popover button={{ kind: "quiet", icon: "user", label: `${name}: settings`, children }}>
      <p>
        <strong>{name}</strong> <Badge>{words(role)}</Badge>
      </p>
      <Segmented label="Theme" value={chosenTheme.value} options={THEMES} onChange={(it) => (chosenTheme.value = it)} />
      <div class="row spread">
        <Check checked={keysAreOn.value} onChange={(it) => (keysAreOn.value = it)}>
          Single-key shortcuts
        </Check>
        <Button small onClick={showKeys}>
          List
        </Button>
      </div>
      <Button onClick={() => action.run(logOut)}>Log out</Button>
      <Refusal error={action.error} />
      <p class="muted small">
        Roundtable {deployment.value?.version} · <a href="/plain">Plain report</a> ·{" "}
        <a href="/assets/licences.txt">Licences</a>
      </p>
    </Popover>
  );
}
