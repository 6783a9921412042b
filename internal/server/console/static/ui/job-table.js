// Jobs, a row each.

import { h } from '../lib/dom.js';
import { clip, commandLine, moment } from '../lib/format.js';
import { addressOf } from '../lib/route.js';
import { outcomeCounts, stateLabel } from './states.js';
import { steadyTable } from './steady.js';

const COLUMNS = [['when', 'Started'], ['what', 'Function'], ['where', 'Target'], ['who', 'By'], ['outcome', 'Outcome']];

/** With a host, a job opens on that host's answer. */
export function jobTable(host) {
  return steadyTable('jobs', COLUMNS, {
    keyOf: (job) => job.id,
    pageSize: Infinity, // the server pages them
    cellsOf: (job) => [
      moment(job.time),
      [job.check && h('span.tag', 'dry run'), h('a.code', { href: addressOf('jobs', job.id, { find: host }), 'data-row': true }, clip(commandLine(job.calls ?? []), 200))],
      h('code', clip(job.target, 100)),
      job.schedule ? `schedule ${job.schedule}` : job.user,
      h('span.counts', !job.done && stateLabel('running'), job.failed_elsewhere && stateLabel('failed', 'failed elsewhere'), outcomeCounts(job.outcomes ?? {})),
    ],
  });
}
