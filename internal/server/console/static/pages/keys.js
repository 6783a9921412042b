// Agents' keys, with those that wait for a decision first.

import { get, post } from '../lib/api.js';
import { fill, h } from '../lib/dom.js';
import { count, moment, number } from '../lib/format.js';
import { byName } from '../lib/names.js';
import { latestOnly } from '../lib/pace.js';
import { addressOf, remember } from '../lib/route.js';
import { onFleetChange } from '../model/changes.js';
import { filterField } from '../ui/controls.js';
import { ask, foldedNames } from '../ui/dialog.js';
import { actionButton, emptyState, failureSlot, pageHeader } from '../ui/notices.js';
import { stateLabel } from '../ui/states.js';
import { steadyTable } from '../ui/steady.js';

const STATES = ['pending', 'denied', 'rejected', 'accepted'];
const COLUMNS = [['standing', 'State'], ['what', 'Host'], ['fingerprint', 'Fingerprint'], ['where', 'From'], ['when', 'Since'], ['decide', 'Decide']];
const VERBS = { accept: 'Accept', reject: 'Reject', delete: 'Delete' };
const ACTIONS = { pending: ['accept', 'reject', 'delete'], denied: ['accept', 'delete'], rejected: ['accept', 'delete'], accepted: ['reject', 'delete'] };

/** Returns what a decision entails, if that should be confirmed first. */
function warningOf(action, [key, ...others]) {
  if (action === 'delete') return 'The server forgets the key, and cuts its agent off. If that is still running, it is pending again.';
  if (action === 'reject') return 'Its agent is cut off at once, and may not ask again.';
  if (others.length) return 'Each is given its pillar and your files. Anyone who can reach the server can ask under any name, so check them first.';
  if (key.state === 'denied') return 'Another key has this name. Accepting this one deletes the other, and cuts its agent off.';
  return key.state === 'rejected' && 'This key was rejected before.';
}

function confirmDecision(action, keys) {
  const warning = warningOf(action, keys);
  if (!warning) return true;
  const subject = keys.length > 1 ? count(keys.length, 'key') : `the key of ${keys[0].id}`;
  return ask(`${VERBS[action]} ${subject}?`,
    [h('p', warning), keys.length > 1 ? foldedNames(keys.map((key) => key.id)) : h('p.folded', keys[0].fingerprint)],
    [{ label: VERBS[action], value: true, isDangerous: action !== 'accept' }]);
}

export function keysPage({ query, signal }) {
  let keys = [];
  let pending = [];
  const failure = failureSlot();
  const totals = h('span.counts');
  const find = filterField('Host or fingerprint', { value: query.find });
  const acceptAll = actionButton('button', '', () => decide('accept', pending));
  const table = steadyTable('keys', COLUMNS, { keyOf: (key) => `${key.id} ${key.fingerprint}`, pageSize: 100, cellsOf });
  const header = pageHeader('Keys', h('div.actions', acceptAll));
  const body = h('div', { hidden: true }, h('div.toolbar', find, totals, table.waiting), table.node);
  acceptAll.hidden = true;

  function cellsOf(key) {
    const buttons = ACTIONS[key.state].map((action) => {
      const button = actionButton(action === 'accept' && key.state === 'pending' ? 'button.primary' : 'button', VERBS[action], () => decide(action, [key]));
      button.ariaLabel = `${VERBS[action]} ${key.id}`;
      return button;
    });
    return [
      stateLabel(key.state),
      h('a', { href: addressOf('hosts', key.id), 'data-row': true }, key.id),
      h('code', key.fingerprint),
      key.address,
      moment(key.since),
      h('div.actions', buttons),
    ];
  }

  async function decide(action, chosen) {
    if (!(await confirmDecision(action, chosen))) return;
    await post('keys', { action, keys: chosen.map(({ id, fingerprint }) => ({ id, fingerprint })) });
    // Other rows keep their place under the pointer, or a double click would accept the next key too.
    await refresh(action === 'delete');
    if (document.activeElement === document.body) header.querySelector('h1').focus({ preventScroll: true });
  }

  function draw(isAsked) {
    const found = keys.filter(({ id, fingerprint }) => id.includes(find.value) || fingerprint.includes(find.value));
    const having = (state) => found.filter((key) => key.state === state);
    pending = having('pending');
    acceptAll.hidden = pending.length < 2;
    fill(acceptAll, `Accept ${count(pending.length, 'pending key')}…`);
    fill(totals, STATES.map((state) => having(state).length > 0 && stateLabel(state, `${number(having(state).length)} ${state}`)));
    const ifEmpty = keys.length ? emptyState('No key matches.') : emptyState('No agent has offered a key.', 'One that is started with --server ADDRESS --pin PIN waits here.');
    table.show(found, { isAsked, ifEmpty });
  }

  let isForbidden = false;
  const refresh = latestOnly(signal, async (asking, isAsked) => {
    if (isForbidden) return; // each refusal goes into the audit trail
    try {
      keys = (await get('keys', {}, asking)) ?? [];
      keys.sort((a, b) => STATES.indexOf(a.state) - STATES.indexOf(b.state) || byName(a.id, b.id));
      failure.clear();
      body.hidden = false;
      draw(isAsked);
    } catch (error) {
      isForbidden = error.code === 'forbidden';
      failure.show(error);
    }
  });

  find.addEventListener('input', () => {
    remember({ find: find.value });
    draw(true);
  });
  onFleetChange(signal, refresh);
  refresh();
  return [header, failure.node, body];
}
