import type { Role } from "../api/types";
import { Field } from "../ui";

const MEANINGS: Record<Role, string> = {
  viewer: "Viewer: only reads",
  expert: "Expert: also handles alarms and escalations",
  admin: "Admin: also manages rules, sources and access",
  agent: "Agent: only reports, under this name",
};

export function RoleField({ roles }: { roles: readonly Role[] }) {
  return (
    <Field label="Role">
      <select name="role">
        {roles.map((role) => (
          <option key={role} value={role}>
            {MEANINGS[role]}
          </option>
        ))}
      </select>
    </Field>
  );
}

export function nameAndRole(form: FormData) {
  return { name: String(form.get("name")).trim(), role: form.get("role") as Role };
}
