import type { Command } from 'commander';
import { escapeLines } from '../telemetry/escaping.js';
import { givenParams, withParamOptions, type ParamOptions } from './options.js';

export function register(program: Command): void {
  const command = program
    .command('check')
    .summary('validate a spider, with no network')
    .description('Validate a spider, with no network: its keys, settings, start URLs, step names and selectors.')
    .argument('<SPIDER>', "a spider's file");
  withParamOptions(command).action(async (file: string, options: ParamOptions) => {
    const [{ describeSpider }, { withSpider }] = await Promise.all([
      import('../bundle/describe.js'),
      import('./with-spider.js'),
    ]);
    const { params } = givenParams(options);
    const { steps, missingParams } = await withSpider(file, {}, (bundle, run) =>
      describeSpider(bundle, params, run, { lenient: true }),
    );
    const needs = missingParams ? ` To run, it needs ${missingParams.map((name) => `-p ${name}=…`).join(' ')}` : '';
    console.log(escapeLines(`${file} is valid. Steps: ${steps.map(({ name }) => name).join(', ')}.${needs}`));
  });
}
