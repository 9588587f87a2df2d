import type { Command } from 'commander';

export function planCommand(program: Command): void {
  program.command('plan');
}
