from agent_or_not.cli.main import main

main()
