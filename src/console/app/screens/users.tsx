import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Role } from '../../../protocol/roles.js';
import type { Shape } from '../../../protocol/routes.js';
import { ask, list } from '../api.js';
import { useLoading } from '../loading.js';
import { Button } from '../parts/button.js';
import { Confirmed, Dialog } from '../parts/dialog.js';
import { Form, Labelled } from '../parts/form.js';
import { Heading } from '../parts/heading.js';
import { Badge, Loaded, When } from '../parts/states.js';
import { Table } from '../parts/table.js';
import { identity } from '../session.js';

const ROLE_HELP: Record<Role, string> = {
  viewer: 'Reads crawls and their data',
  operator: 'Also builds spiders and steers crawls',
  admin: 'Also runs code and manages users',
};

function NewUser({ close }: { close: () => void }): JSX.Element {
  const [added, setAdded] = useState<Shape<'UserToken'>>();
  const [copied, setCopied] = useState(false);
  return (
    <Dialog title={added ? `The token of ${added.name}` : 'Add a user'} close={close}>
      {added ? (
        <div class="stack">
          <p>Hand it over now. It is shown this once.</p>
          <input
            aria-label="New token"
            readOnly
            value={added.token}
            onFocus={(event) => event.currentTarget.select()}
          />
          {isSecureContext && (
            <Button look="primary" act={() => navigator.clipboard.writeText(added.token).then(() => setCopied(true))}>
              {copied ? 'Copied' : 'Copy'}
            </Button>
          )}
        </div>
      ) : (
        <Form
          action="Add"
          submit={(entered) => ask('addUser', { name: entered('name'), role: entered('role') as Role }).then(setAdded)}
        >
          <Labelled text="Name">
            <input name="name" required autocomplete="off" />
          </Labelled>
          <Labelled text="Role">
            <select name="role">
              {Object.entries(ROLE_HELP).map(([role, help]) => (
                <option value={role}>{`${role}: ${help.toLowerCase()}`}</option>
              ))}
            </select>
          </Labelled>
        </Form>
      )}
    </Dialog>
  );
}

export function Users(): JSX.Element {
  const [adding, setAdding] = useState(false);
  const users = useLoading(() => list('users', {}), [adding]);
  const removal = ({ name }: Shape<'User'>): JSX.Element =>
    name === identity.value?.name ? (
      <span class="muted">You</span>
    ) : (
      <Confirmed
        action="Remove"
        question={`Remove ${name}?`}
        act={() => ask('removeUser', { name }).then(users.reload)}
      >
        Their token stops working at once. Their crawls and spiders stay with the name.
      </Confirmed>
    );
  return (
    <>
      <Heading title="Users" below="To change a role or replace a token, remove the user and add the name again.">
        <Button look="primary" icon="plus" act={() => setAdding(true)}>
          Add a user
        </Button>
      </Heading>
      <Loaded from={users}>
        {(rows) => (
          <Table
            label="Users"
            rows={rows}
            keyOf={({ name }) => name}
            columns={[
              ['Name', ({ name }) => <strong>{name}</strong>],
              ['Role', ({ role }) => <Badge>{role}</Badge>],
              ['Allows', ({ role }) => ROLE_HELP[role]],
              ['Added', ({ createdAt }) => <When at={createdAt} />],
              ['Actions', removal, 'actions'],
            ]}
          />
        )}
      </Loaded>
      {adding && <NewUser close={() => setAdding(false)} />}
    </>
  );
}
