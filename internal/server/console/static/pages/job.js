// One job, as its results arrive.

import { fill, h } from '../lib/dom.js';
import { clip, count, duration } from '../lib/format.js';
import { fold } from '../lib/names.js';
import { afterTyping, throttle } from '../lib/pace.js';
import { addressOf, addressToRunOn, go, remember } from '../lib/route.js';
import { answerOfReturn } from '../model/answers.js';
import { lineFor, retryJob, returnOf, updatesOf } from '../model/jobs.js';
import { playOf } from '../model/plays.js';
import { Tally } from '../model/tally.js';
import { filterField } from '../ui/controls.js';
import { ask, confirmRun, foldedNames, MANY_HOSTS } from '../ui/dialog.js';
import { groupList, matching } from '../ui/groups.js';
import { emptyState, failureSlot } from '../ui/notices.js';
import { saveAs } from '../ui/output.js';
import { runHeader } from '../ui/run-header.js';
import { playPage } from './play.js';

/** What the form needs in order to do a job's work again. */
function formOf({ play, masked, calls, line, check, batch, failhard }) {
  if (play && calls[0]?.function === 'play') return { playbook: calls[0].args?.[0], saltenv: calls[0].kwargs?.saltenv, check };
  return { line: play || masked ? calls[0]?.function : line, check, batch, failhard };
}

/** Resolves to whether to include the hosts that may have run it, or to undefined. */
function askAboutUnknown(failed, unknown) {
  return ask('Retry where it may have run?',
    [h('p', `The outcome on ${count(unknown.length, 'host')} is unknown. A retry there could do the work twice.`), foldedNames(unknown)],
    [failed.length > 0 && { label: `Only the ${failed.length} that failed`, value: false }, { label: 'Retry all', value: true, isDangerous: true }].filter(Boolean));
}

export function jobPage({ id, query, signal }) {
  if (playOf(id)) return playPage(playOf(id), signal);
  const tally = new Tally();
  const hosts = new Set();
  let job = null;
  let halted = '';
  let isDone = false;
  let lastReturn = 0;

  const failure = failureSlot();
  const header = runHeader(id, retry);
  const awaited = h('p.awaited');
  const placeholder = h('div');
  const groups = groupList(40, async (host) => saveAs(`${id}-${host}.json`, JSON.stringify(await returnOf(id, host, signal), null, 2)));
  const find = filterField('Find a host or text', { value: query.find });
  const toolbar = h('div.section-header', { hidden: true }, h('h2', 'Results'), awaited, find);
  find.addEventListener('input', afterTyping(signal, () => {
    remember({ find: find.value });
    draw(true);
  }));

  async function retry() {
    const [failed, unknown] = [tally.hostsWith('failed', 'unreachable'), tally.hostsWith('unknown')];
    const addsUnknown = unknown.length > 0 && (await askAboutUnknown(failed, unknown));
    if (addsUnknown === undefined) return;
    const chosen = addsUnknown ? [...failed, ...unknown] : failed;
    // The server keeps too little of these to repeat them by itself.
    if (job.play || job.masked) location.hash = addressToRunOn(chosen, formOf(job));
    else if (chosen.length < MANY_HOSTS || (await confirmRun(job.line, chosen))) go('jobs', await retryJob(id, addsUnknown));
  }

  function describe() {
    header.describe({
      ...job,
      title: job.line,
      hostCount: hosts.size,
      more: [['At a time', job.batch], ['As', job.become?.user]],
      againAddress: job.target ? addressOf('run', '', { target: job.target, match: job.match || 'glob', ...formOf(job) }) : addressToRunOn([...hosts], formOf(job)),
    });
    toolbar.hidden = false;
  }

  function draw(isAsked) {
    const waiting = [...hosts].filter((host) => !tally.has(host));
    const took = isDone && lastReturn > 0 && `took ${duration(Math.max(lastReturn - Date.parse(job.time), 0) / 1000)}`;
    const { failed = 0, unreachable = 0, unknown = 0 } = tally.counts;
    header.showProgress({ outcomes: tally.counts, expected: hosts.size, isDone, remark: halted || took, retriable: failed + unreachable + unknown });
    if (waiting.length) fill(awaited, `Waiting for ${count(waiting.length, 'host')}: `, h('code', clip(fold(waiting), 300)));
    else fill(awaited, job.play && 'Of a playbook, the history keeps only each host’s outcome.');
    const found = matching(tally.groups(), find.value);
    groups.show(found, isAsked);
    fill(placeholder, !found.length && tally.size > 0 && emptyState('No result has that text.'));
  }

  async function watch() {
    const drawSoon = throttle(150, signal, draw);
    for await (const update of updatesOf(id, signal)) {
      for (const host of [...(update.job?.hosts ?? []), ...(update.released ?? [])]) hosts.add(host);
      if (update.job) {
        job = { ...update.job, calls: update.job.calls ?? [] };
        job.line = await lineFor(job.calls, signal);
        signal.throwIfAborted();
        describe();
      }
      for (const returned of update.returns ?? []) {
        tally.add(returned.host, answerOfReturn(returned, job.calls));
        lastReturn = Math.max(lastReturn, Date.parse(returned.time) || 0);
      }
      if (update.halt && update.halt.cause !== 'reported') halted = update.halted;
      isDone = Boolean(update.done);
      drawSoon();
    }
  }

  watch().catch(failure.show);
  return [header.nodes, failure.node, toolbar, groups.node, placeholder];
}
