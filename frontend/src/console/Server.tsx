// What is wrong with the server, what it is made of, and the orders that concern all of it.
import { ask, type Blocks, type SetAside, type Status, usePolled } from "./api";
import { Duration, Field, Order } from "./Order";
import { moment, number, release, span } from "./words";

const OLD_BACKUP_SECONDS = 26 * 3600;

function troublesOf(status: Status, setAside: number): string[] {
  const { directory, nodes, gateways, last_backup } = status;
  const backupAge = last_backup === null ? null : status.now - last_backup;
  return [
    ...status.warnings,
    status.active_cluster !== status.cluster &&
      `This cluster stands by. The games are in ${status.active_cluster}.`,
    nodes.every((node) => node.draining) && "No node can take rooms.",
    directory.refusal && `New rooms are refused. ${directory.refusal}`,
    status.rooms >= directory.max_rooms && "The server has all the rooms that it takes.",
    status.maintenance && "Maintenance is on: games go on, and no new room opens.",
    setAside > 0 && `A fault has stopped ${setAside} room(s), which can be restored below.`,
    new Set(gateways.map(release)).size > 1 && "The gateways run different versions.",
    backupAge === null && "The store has never been backed up.",
    (backupAge ?? 0) > OLD_BACKUP_SECONDS && `The last backup is ${span(backupAge)} old.`,
  ].filter((trouble): trouble is string => Boolean(trouble));
}

export function Health({ status }: { status: Status }) {
  const setAside = usePolled<SetAside>("set-aside", 30).data?.rooms ?? [];
  const troubles = troublesOf(status, setAside.length);
  const { last_backup, now } = status;
  return (
    <>
      <section class={troubles.length ? "card troubles" : "card well"}>
        <h2>{troubles.length ? "Needs attention" : "Nothing is wrong"}</h2>
        <ul>
          {troubles.map((trouble) => (
            <li key={trouble}>{trouble}</li>
          ))}
        </ul>
        {setAside.map(({ code, since }) => (
          <div class="row" key={code}>
            <span>
              Room <b>{code}</b> <small>set aside on {moment(since)}</small>
            </span>
            <Order
              label="Restore"
              ask={[`Restore room ${code}?`, "It goes on from its last save."]}
              run={() => ask("restore", { code })}
            />
          </div>
        ))}
      </section>
      <div class="columns">
        <section class="card">
          <h2>Store</h2>
          <p>
            <b>{status.store === "redis" ? "Redis" : "SQLite"}</b>, with {number(status.rooms)} of{" "}
            {number(status.directory.max_rooms)} rooms, and {number(status.saved_matches)} saved
            matches
          </p>
          <p>Last backup: {last_backup === null ? "never" : `${span(now - last_backup)} ago`}</p>
        </section>
        <Nodes status={status} />
        <section class="card">
          <h2>Gateways</h2>
          {status.gateways.map((gateway) => (
            <p key={`${gateway.hostname} ${gateway.pid}`}>
              <b>{gateway.hostname}</b>
              <small>
                Copas {release(gateway)} · up for {span(now - gateway.started_at)}
              </small>
            </p>
          ))}
        </section>
      </div>
    </>
  );
}

function Nodes({ status }: { status: Status }) {
  const { cluster, nodes } = status;
  return (
    <section class="card">
      <h2>Nodes</h2>
      {nodes.map(({ id, hostname, address, rooms, draining }) => (
        <div class="row" key={id}>
          <span>
            <b>{hostname}</b>
            <small>
              {address} · {number(rooms)} rooms{draining && " · draining"}
            </small>
          </span>
          <Order
            label={draining ? "Undo drain" : "Drain"}
            destructive={!draining}
            ask={
              draining
                ? [`Let ${hostname} take rooms again?`, "New rooms may then go there."]
                : [`Drain ${hostname}?`, "Its rooms move to other nodes, and it gets no new ones."]
            }
            run={() => ask("drain", { node: id, draining: !draining })}
          />
        </div>
      ))}
      {status.active_cluster !== cluster && nodes.some((node) => !node.draining) && (
        <Order
          label="Activate"
          destructive
          ask={[`Move every room to ${cluster}?`, "All games hold still for some seconds."]}
          run={() => ask("activate", { cluster })}
        />
      )}
    </section>
  );
}

export function Announcements({ status }: { status: Status }) {
  const { notice, notice_until, maintenance } = status;
  return (
    <section class="card">
      <h2>Notice and maintenance</h2>
      <p>
        {notice ? <bdi>{notice}</bdi> : "There is no notice."}
        {notice_until && <small>until {moment(notice_until * 1000)}</small>}
      </p>
      <div class="actions">
        <Order
          label="Post a notice"
          ask={["Post a notice", "Every open page shows it at once."]}
          run={({ text, seconds }) => ask("notice", { text, seconds: Number(seconds) || null })}
        >
          <Field label="Text" name="text" value={notice} most={200} />
          <Duration
            choices={[
              ["Until it is cleared", ""],
              ["10 minutes", 600],
              ["1 hour", 3600],
              ["1 day", 86_400],
            ]}
          />
        </Order>
        {notice && (
          <Order
            label="Clear the notice"
            ask={["Clear the notice?", "It leaves every open page."]}
            run={() => ask("notice", { text: "" })}
          />
        )}
        <Order
          label={maintenance ? "End maintenance" : "Begin maintenance"}
          destructive={!maintenance}
          ask={
            maintenance
              ? ["End maintenance?", "New rooms open again."]
              : ["Begin maintenance?", "No new room opens. Games go on, and saved matches resume."]
          }
          run={() => ask("maintenance", { on: !maintenance })}
        />
      </div>
    </section>
  );
}

export function Block({ address, label }: { address?: string; label: string }) {
  return (
    <Order
      label={label}
      destructive
      ask={["Block this address?", "All who share it lose their connections, and stay out."]}
      run={(fields) =>
        ask("blocks", {
          address: fields.address,
          seconds: Number(fields.seconds),
          force: "force" in fields,
        })
      }
    >
      <Field label="Address or network" name="address" value={address} most={64} />
      <Duration
        choices={[
          ["1 day", 86_400],
          ["1 hour", 3600],
          ["7 days", 7 * 86_400],
        ]}
      />
      <label class="check">
        <input type="checkbox" name="force" /> Even if it has sent a proxy's headers
      </label>
    </Order>
  );
}

export function Blocked() {
  const blocks = usePolled<Blocks>("blocks", 30).data?.blocks ?? [];
  return (
    <section class="card">
      <h2>Blocked addresses</h2>
      {!blocks.length && <p>No address is blocked.</p>}
      {blocks.map(({ address, until }) => (
        <div class="row" key={address}>
          <span>
            <b>{address}</b>
            <small>until {moment(until)}</small>
          </span>
          <Order
            label="Unblock"
            ask={[`Unblock ${address}?`, "It is let in again at once."]}
            run={() => ask("unblock", { address })}
          />
        </div>
      ))}
      <div class="actions">
        <Block label="Block an address" />
      </div>
    </section>
  );
}
