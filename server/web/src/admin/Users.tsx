import { useState } from "preact/hooks";
import { api } from "../api/client";
import { useLoad } from "../lib/hooks";
import { words } from "../lib/words";
import { identity } from "../shell/session";
import { Button, Field, FormDialog, Loaded, Table, Time, toast } from "../ui";
import { nameAndRole, RoleField } from "./RoleField";
import { Section } from "./Section";

function PasswordField() {
  return (
    <Field label="Password" hint="12 to 256 characters.">
      <input type="password" name="password" required minLength={12} maxLength={256} autocomplete="new-password" />
    </Field>
  );
}

export function Users() {
  const users = useLoad((signal) => api.get("users", { signal }), []);
  const [dialog, setDialog] = useState<{ kind: "add" | "password" | "remove"; name?: string } | null>(null);
  const [id, onClose] = [dialog?.name, () => setDialog(null)];
  const done = (text: string) => {
    toast(text);
    users.reload();
  };
  const add = async (form: FormData) => {
    const user = await api.post("users", { body: { ...nameAndRole(form), password: String(form.get("password")) } });
    done(`${user.name} is added`);
  };
  const setPassword = async (form: FormData) => {
    await api.put("users/{name}/password", { id, body: { password: String(form.get("password")) } });
    done(`${id} has a new password`);
  };
  const remove = () => api.delete("users/{name}", { id }).then(() => done(`${id} is removed`));
  const logout =
    id === identity.value?.name ? "This is you: you are logged out at once." : "They are logged out at once.";

  const button = (
    <Button kind="primary" icon="plus" onClick={() => setDialog({ kind: "add" })}>
      Add a user
    </Button>
  );
  return (
    <Section title="Users" about="People who log in with a password." action={button}>
      <Loaded load={users}>
        {({ items }) =>
          items.length === 0 ? (
            <p class="muted">There is none yet.</p>
          ) : (
            <Table
              caption="Users"
              rows={items}
              rowKey={({ name }) => name}
              columns={[
                {
                  title: "Name",
                  cell: ({ name }) => <strong>{name === identity.value?.name ? `${name} (you)` : name}</strong>,
                },
                { title: "Role", cell: ({ role }) => words(role) },
                { title: "Added", cell: ({ created_at }) => <Time at={created_at} format="full" /> },
                {
                  title: "Actions",
                  numeric: true,
                  cell: ({ name }) => (
                    <>
                      <Button
                        small
                        aria-label={`Set password of ${name}`}
                        onClick={() => setDialog({ kind: "password", name })}
                      >
                        Set password
                      </Button>{" "}
                      <Button small aria-label={`Remove ${name}`} onClick={() => setDialog({ kind: "remove", name })}>
                        Remove
                      </Button>
                    </>
                  ),
                },
              ]}
            />
          )
        }
      </Loaded>
      {dialog?.kind === "add" && (
        <FormDialog title="Add a user" submit="Add" onSubmit={add} onClose={onClose}>
          <Field label="Name">
            <input name="name" required autocomplete="off" />
          </Field>
          <RoleField roles={["viewer", "expert", "admin"]} />
          <PasswordField />
        </FormDialog>
      )}
      {dialog?.kind === "password" && (
        <FormDialog title={`A new password for ${id}`} submit="Set password" onSubmit={setPassword} onClose={onClose}>
          <PasswordField />
          <p>{logout}</p>
        </FormDialog>
      )}
      {dialog?.kind === "remove" && (
        <FormDialog title={`Remove ${id}?`} submit="Remove" danger onSubmit={remove} onClose={onClose}>
          <p>{logout} The audit trail keeps what was done under this name.</p>
        </FormDialog>
      )}
    </Section>
  );
}
