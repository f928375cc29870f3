from lodger.channels.cli.main import main

main()
