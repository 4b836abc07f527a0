import { Command } from 'commander';
import { VERSION } from '../model/version.js';
import * as check from './check.js';
import * as example from './example.js';
import * as images from './run/images.js';
import * as migrate from './migrate.js';
import * as create from './new.js';
import * as run from './run/command.js';
import * as serve from './serve/command.js';
import * as settings from './settings.js';
import * as trial from './try.js';
import * as verify from './verify.js';
import * as work from './work/command.js';

const EXAMPLES = `
Examples:
  crawld run https://example.com/            list a site's pages
  crawld example                             serve the site that the tutorial crawls
  crawld new shop                            write a starter spider
  crawld run shop.yaml -o items.csv          run it; the same command resumes
  crawld serve --config crawld.yaml          many crawls, on schedules

crawlctl watches and steers a running crawld.`;

/** Each command loads what it needs inside its action, so that no other pays for it. */
export function crawldProgram(): Command {
  const program = new Command('crawld')
    .description('A web crawler that never loses or repeats a row.')
    .version(VERSION)
    .exitOverride()
    .configureOutput({ outputError: (text, write) => write(text.replace(/^error: /, 'crawld: ')) })
    .addHelpText('after', EXAMPLES);
  for (const command of [run, images, create, check, trial, serve, work, migrate, verify, settings, example])
    command.register(program);
  return program;
}
