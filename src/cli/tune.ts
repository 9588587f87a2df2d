import type { Command } from 'commander';

export function tuneCommand(program: Command): void {
  program.command('tune');
}
