import { useAction } from "../lib/hooks";
import { Button, Callout, Field, Refusal } from "../ui";
import { Logo } from "./Logo";
import { absence, logIn } from "./session";

export function Login() {
  const action = useAction();
  return (
    <main class="login">
      <form
        class="card stack"
        onSubmit={(event) => {
          event.preventDefault();
          const form = new FormData(event.currentTarget);
          void action.run(() => logIn(String(form.get("name")), String(form.get("password"))));
        }}
      >
        <Logo />
        <h1>Roundtable</h1>
        {absence.value === "expired" && (
          <Callout tone="danger" icon="alert" role="alert">
            <strong>Your session has ended.</strong> This screen shows no alarms until you log in again.
          </Callout>
        )}
        {absence.value === "unreachable" && (
          <Callout tone="danger" icon="alert" role="alert">
            <strong>No connection to the service.</strong> Trying to connect again.
          </Callout>
        )}
        <Field label="Name">
          <input name="name" autocomplete="username" autocapitalize="none" required />
        </Field>
        <Field label="Password">
          <input name="password" type="password" autocomplete="current-password" required />
        </Field>
        <Refusal error={action.error} />
        <Button type="submit" kind="primary" aria-busy={action.busy}>
          Log in
        </Button>
        <p class="muted small">An administrator can add you as a user, or send you a link that logs you in once.</p>
      </form>
    </main>
  );
}
