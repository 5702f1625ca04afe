# berth's marks for PowerShell 7 and Windows PowerShell 5.1, read after the user's profile.
# The host calls `prompt` and `PSConsoleHostReadLine` by name, and an alias comes before a function. So the user's
# functions stay as they are, and may be defined anew at any time. The module keeps berth's variables apart from theirs.

$null = New-Module -Name __berth -ArgumentList $env:BERTH_NONCE_FILE -ScriptBlock {
    param($file)
    Set-StrictMode -Off
    $ErrorActionPreference = 'Continue'
    $PSDefaultParameterValues = @{}

    $nonce, $given = [IO.File]::ReadAllLines($file)
    $given = [Collections.Generic.List[string]]@($given)
    [IO.File]::Delete($file)
    $env:BERTH_NONCE_FILE = $null
    # The line that is running, and how things stood before it.
    $running = $null
    $isReading = $false

    function Write-Mark($kind, $text) {
        $escaped = "$text".Replace('%', '%25').Replace("`r`n", "`n").Replace("`n", '%0A').Replace("`t", '%09')
        $mark = "$([char]27)]6973;$nonce;$kind;$($escaped -replace '\p{Cc}', '?')$([char]7)"
        # The console's code page may not be UTF-8, and a transcript must not get the nonce.
        $encoding = [Console]::OutputEncoding
        if ($encoding.CodePage -ne 65001) { [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false) }
        [Console]::Write($mark)
        if ($encoding.CodePage -ne 65001) { [Console]::OutputEncoding = $encoding }
    }

    # Takes a new login's values. A variable that no longer has the value that berth gave it is the user's from then on.
    function Update-Login {
        if (-not [IO.File]::Exists("$file.login")) { return }
        [IO.File]::Delete("$file.login.taken")
        [IO.File]::Move("$file.login", "$file.login.taken")
        foreach ($line in [IO.File]::ReadAllLines("$file.login.taken")) {
            $name, $value = $line -split '=', 2
            if (-not $given.Remove("$name=$([Environment]::GetEnvironmentVariable($name))")) { continue }
            $given.Add($line)
            if ($value) { [Environment]::SetEnvironmentVariable($name, $value) }
            else { [Environment]::SetEnvironmentVariable($name, [NullString]::Value) }
        }
        [IO.File]::Delete("$file.login.taken")
    }

    # $LASTEXITCODE outlasts the program that set it. Each program stores a new object, also for the same number.
    function Get-ExitCodeIdentity {
        [Runtime.CompilerServices.RuntimeHelpers]::GetHashCode($global:LASTEXITCODE)
    }

    function Get-NewestError {
        if ($global:Error.Count) { $global:Error[0] }
    }

    function Get-ParseError($line) {
        $errors = $null
        $null = [Management.Automation.Language.Parser]::ParseInput($line, [ref]$null, [ref]$errors)
        $errors
    }

    # Whether an error came from the line's last statement, which is the one that $? tells of.
    function Test-LastStatement($line, $invocation) {
        $last = [Management.Automation.Language.Parser]::ParseInput($line, [ref]$null, [ref]$null).EndBlock.Statements |
            Select-Object -Last 1
        if (-not $last -or -not $invocation -or $invocation.ScriptName) { return $false }
        $rowsAfter = $invocation.ScriptLineNumber - $last.Extent.StartLineNumber
        $rowsAfter -gt 0 -or ($rowsAfter -eq 0 -and $invocation.OffsetInLine -ge $last.Extent.StartColumnNumber)
    }

    # 130 after Ctrl-C, a program's own code if that is what failed, and 1 for any other failure.
    function Get-ExitCode($succeeded) {
        $entry = Get-History -Count 1
        $status = if ($entry.Id -ne $running.HistoryId) { "$($entry.ExecutionStatus)" }
        if ($status -eq 'Stopped') { return 130 }
        # A line that cannot be parsed leaves $? as it was.
        if ($running.IsMalformed) { return 1 }
        if ($succeeded) { return 0 }
        $code = $global:LASTEXITCODE -as [int]
        if ($status -eq 'Failed' -or (Get-ExitCodeIdentity) -eq $running.ExitCodeIdentity) { return 1 }
        $failure = Get-NewestError
        $isNew = -not [object]::ReferenceEquals($failure, $running.Error)
        # Before version 7.2, a program that writes to a redirected standard error fails, whatever its code is.
        if ($isNew -and $failure.FullyQualifiedErrorId -match '^NativeCommandError' -and -not $code) { return 0 }
        $isOwnError = $isNew -and
            $failure.FullyQualifiedErrorId -notmatch '^(NativeCommandError|ProgramExitedWithNonZeroCode)'
        if (-not $code -or ($isOwnError -and (Test-LastStatement $running.Line $failure.InvocationInfo))) { return 1 }
        # Windows has codes of 32 bits, which PowerShell shows with a sign.
        if ($code -lt 0) { $code + 4294967296 } else { $code }
    }

    function Clear-AgentInput {
        # The file is there while input that was meant for a program may be unread. It goes once that has been flushed.
        while ([IO.File]::Exists("$file.hold")) { [Threading.Thread]::Sleep(10) }
        # .NET reads ahead, and no flush reaches what it has read.
        if (-not [IO.File]::Exists("$file.typed")) { return }
        while ([Console]::KeyAvailable) { $null = [Console]::ReadKey($true) }
        [IO.File]::Delete("$file.typed")
    }

    function Complete-Command($succeeded) {
        # A key handler may draw the prompt again.
        if ($isReading) { return }
        $code = if ($running) { Get-ExitCode $succeeded }
        $script:running = $null
        Write-Mark "end;$code" $ExecutionContext.SessionState.Path.CurrentFileSystemLocation.ProviderPath
        Clear-AgentInput
        Update-Login
        # Without PSReadLine the host reads lines by itself, and nothing tells when one starts.
        if (-not ${function:global:PSConsoleHostReadLine}) { Write-Mark 'unhooked;' }
    }

    # berth leaves a line in a file and presses a key, since PSReadLine has no bracketed paste and any key may be bound.
    function Receive-Line {
        foreach ($kind in 'draft', 'script') {
            if (-not [IO.File]::Exists("$file.$kind")) { continue }
            $line = [IO.File]::ReadAllText("$file.$kind")
            [IO.File]::Delete("$file.$kind")
            # An unfinished line must fail, and not wait for its rest.
            if ($kind -eq 'script' -and ((Get-ParseError $line).IncompleteInput -contains $true)) {
                $line = "Invoke-Expression '$([Management.Automation.Language.CodeGeneration]::EscapeSingleQuotedStringContent($line))'"
            }
            $typed = $null
            [Microsoft.PowerShell.PSConsoleReadLine]::GetBufferState([ref]$typed, [ref]$null)
            [Microsoft.PowerShell.PSConsoleReadLine]::Replace(0, $typed.Length, $line)
            if ($kind -eq 'script') { [Microsoft.PowerShell.PSConsoleReadLine]::AcceptLine() }
            return
        }
    }

    # Before each line, since a change of the edit mode drops all bindings.
    function Register-Key {
        $binding = @{ Chord = "$([char]0xf8b0)"; BriefDescription = 'berth'; ScriptBlock = { Receive-Line } }
        Set-PSReadLineKeyHandler @binding
        if ((Get-PSReadLineOption).EditMode -eq 'Vi') { Set-PSReadLineKeyHandler @binding -ViMode Command }
    }

    function Start-Command($line) {
        if (-not "$line".Trim()) { return }
        Update-Login
        $script:running = @{
            Line = $line
            IsMalformed = [bool](Get-ParseError $line)
            HistoryId = (Get-History -Count 1).Id
            Error = Get-NewestError
            ExitCodeIdentity = Get-ExitCodeIdentity
        }
        Write-Mark 'start;' $line
    }

    # In both of these, an ignored error sets $? back to false for the user's function, and leaves $Error alone.
    function __berth_prompt {
        $succeeded = $?
        Complete-Command $succeeded
        $own = ${function:global:prompt}
        if (-not $own) { return }
        if (-not $succeeded) { Write-Error '' -ErrorAction Ignore }
        & $own
    }

    function __berth_read_line {
        $succeeded = $?
        Register-Key
        [Console]::Write("$([char]27)]6973;;ready;$([char]7)")
        $script:isReading = $true
        try {
            if (-not $succeeded) { Write-Error '' -ErrorAction Ignore }
            $line = & ${function:global:PSConsoleHostReadLine}
        } finally {
            $script:isReading = $false
        }
        Start-Command $line
        $line
    }

    Set-Alias -Scope Global prompt __berth_prompt
    Set-Alias -Scope Global PSConsoleHostReadLine __berth_read_line
    Export-ModuleMember -Function __berth_prompt, __berth_read_line
}
