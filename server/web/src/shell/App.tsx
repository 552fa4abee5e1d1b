import "./shell.css";
import type { ComponentChildren } from "preact";
import { useErrorBoundary, useRef } from "preact/hooks";
import { link, route } from "../lib/router";
import { deployment, loaded } from "../live/store";
import { Button, Empty, Loading } from "../ui";
import { Toasts } from "../ui/toast";
import { ExerciseBanner, Warnings } from "./Banners";
import { Header } from "./Header";
import { Login } from "./Login";
import { absence, identity, may } from "./session";
import { VIEWS, type View } from "./views";
import { isCutOff } from "./warnings";

export function App() {
  const main = useRef<HTMLElement>(null);
  if (!identity.value) return absence.value === "checking" ? <Loading /> : <Login />;
  const view = VIEWS.find(({ pages }) => pages.some((page) => page === route.value.page));
  return (
    <div class={`shell ${isCutOff.value ? "cut-off" : ""}`}>
      <Button class="skip" onClick={() => main.current?.focus()}>
        Skip to the content
      </Button>
      <ExerciseBanner />
      <Header current={view} />
      <Warnings />
      <main ref={main} tabIndex={-1}>
        <Guarded key={view?.title}>
          <Content view={view} />
        </Guarded>
      </main>
      <Toasts />
    </div>
  );
}

function Content({ view }: { view: View | undefined }) {
  if (!view || !may(view.role)) {
    return (
      <Empty icon="search" title={view ? `This view needs the role ${view.role}` : "There is no such page"}>
        <a href={link("")}>Go to the map</a>
      </Empty>
    );
  }
  return loaded.value && deployment.value ? <view.component id={route.value.id} /> : <Loading />;
}

/** A view that fails must not take the counts, the sound and the warnings with it. */
function Guarded({ children }: { children: ComponentChildren }) {
  const [error, reset] = useErrorBoundary((thrown) => console.error(thrown));
  if (!error) return <>{children}</>;
  return (
    <Empty icon="alert" title="This view has failed">
      <div class="stack">
        <p>{String(error)}</p>
        <Button onClick={reset}>Try again</Button>
        <a href="/plain">Open the plain report</a>
      </div>
    </Empty>
  );
}
