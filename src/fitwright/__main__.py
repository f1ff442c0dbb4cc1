from fitwright.cli import main

main()
