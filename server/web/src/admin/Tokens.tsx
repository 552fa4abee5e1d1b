import { useState } from "preact/hooks";
import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { useAction, useLoad } from "../lib/hooks";
import { words } from "../lib/words";
import { Badge, Button, Callout, Field, FormDialog, Loaded, Refusal, Table, Time, toast } from "../ui";
import { nameAndRole, RoleField } from "./RoleField";
import { Section } from "./Section";

type Token = Schemas["Token"];

export function Tokens() {
  const tokens = useLoad((signal) => api.get("tokens", { signal }), []);
  const [creating, setCreating] = useState(false);
  const [issued, setIssued] = useState<Schemas["IssuedToken"] | null>(null);
  const [revoking, setRevoking] = useState<Token | null>(null);
  const create = async (form: FormData) => {
    setIssued(await api.post("tokens", { body: nameAndRole(form) }));
    tokens.reload();
  };
  const revoke = async ({ id, name }: Token) => {
    await api.delete("tokens/{id}", { id });
    toast(`The token of ${name} is revoked`);
    tokens.reload();
  };
  const action = (token: Token) =>
    token.revoked_at ? (
      <Badge icon="close">
        Revoked <Time at={token.revoked_at} />
      </Badge>
    ) : (
      <Button small aria-label={`Revoke token ${token.id} of ${token.name}`} onClick={() => setRevoking(token)}>
        Revoke
      </Button>
    );

  const button = (
    <Button icon="plus" disabled={issued !== null} onClick={() => setCreating(true)}>
      Create a token
    </Button>
  );
  return (
    <Section title="Tokens" about="For agents and other programs. Several may share a name." action={button}>
      {issued && <Secret {...issued} onDone={() => setIssued(null)} />}
      <Loaded load={tokens}>
        {({ items }) =>
          items.length === 0 ? (
            <p class="muted">There is none yet.</p>
          ) : (
            <Table
              caption="Tokens"
              rows={items}
              rowKey={({ id }) => id}
              columns={[
                { title: "Name", cell: ({ name }) => <strong>{name}</strong> },
                { title: "No.", cell: ({ id }) => id },
                { title: "Role", cell: ({ role }) => words(role) },
                { title: "Created", cell: ({ created_at }) => <Time at={created_at} format="full" /> },
                { title: "Actions", numeric: true, cell: action },
              ]}
            />
          )
        }
      </Loaded>
      {creating && (
        <FormDialog title="Create a token" submit="Create" onSubmit={create} onClose={() => setCreating(false)}>
          <Field label="Name" hint="For an agent, the name of its source.">
            <input name="name" required autocomplete="off" />
          </Field>
          <RoleField roles={["agent", "viewer", "expert", "admin"]} />
        </FormDialog>
      )}
      {revoking && (
        <FormDialog
          title={`Revoke token ${revoking.id} of ${revoking.name}?`}
          submit="Revoke"
          danger
          onSubmit={() => revoke(revoking)}
          onClose={() => setRevoking(null)}
        >
          <p>Whatever uses it is cut off within a second. This cannot be undone.</p>
        </FormDialog>
      )}
    </Section>
  );
}

function Secret({ name, token, onDone }: { name: string; token: string; onDone: () => void }) {
  const copying = useAction();
  const copy = async () => {
    if (!navigator.clipboard) throw new Error("Without HTTPS the browser does not allow this. Copy it by hand.");
    await navigator.clipboard.writeText(token);
    toast("Copied");
  };
  return (
    <Callout tone="accent" icon="key" role="status">
      <div class="stack">
        <strong>Copy the token of {name} now. It is shown only this once.</strong>
        <div class="row">
          <input
            class="secret"
            aria-label="New token"
            readOnly
            value={token}
            onFocus={(it) => it.currentTarget.select()}
          />
          <Button icon="copy" onClick={() => copying.run(copy)}>
            Copy
          </Button>
          <Button onClick={onDone}>I have stored it</Button>
        </div>
        <Refusal error={copying.error} />
      </div>
    </Callout>
  );
}
