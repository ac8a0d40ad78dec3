from phonebrand_cli.main import run

run()
