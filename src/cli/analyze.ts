import type { Command } from 'commander';

export function analyzeCommand(program: Command): void {
  program.command('analyze');
}
