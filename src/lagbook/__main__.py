from lagbook.cli import main

main()
