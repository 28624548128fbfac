# For the programs that hetmap is tried on. They do odd things on purpose, so only plain slips count.
Checks:
  - -*
  - bugprone-infinite-loop
  - bugprone-suspicious-missing-comma
  - bugprone-suspicious-semicolon
  - bugprone-swapped-arguments
  - readability-duplicate-include
  - readability-misleading-indentation
WarningsAsErrors: '*'
