import { defineConfig } from "vitest/config"

export default defineConfig({
  test: {
    include: ["tests/**/*.test.ts"],
    testTimeout: 120_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 20_000, interval: 10 } },
    // Each end-to-end file runs an agent and an editor of its own.
    maxWorkers: 2,
  },
})
