export const patch = (...lines) => ["*** Begin Patch", ...lines, "*** End Patch"].join("\n")
