import type { Command } from 'commander';

export function fleetCommand(program: Command): void {
  program.command('fleet');
}
