# Reminds each session of the house rules.
Write-Output 'Run the tests before you commit.'
