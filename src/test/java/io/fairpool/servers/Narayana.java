package io.fairpool.servers;

import com.arjuna.ats.arjuna.common.ObjectStoreEnvironmentBean;
import com.arjuna.ats.arjuna.common.arjPropertyManager;
import com.arjuna.ats.arjuna.common.recoveryPropertyManager;
import com.arjuna.ats.arjuna.recovery.RecoveryManager;
import com.arjuna.ats.arjuna.recovery.RecoveryModule;
import com.arjuna.ats.internal.arjuna.recovery.AtomicActionRecoveryModule;
import com.arjuna.ats.internal.arjuna.utils.UuidProcessId;
import com.arjuna.ats.internal.jta.recovery.arjunacore.XARecoveryModule;
import com.arjuna.ats.internal.jta.transaction.arjunacore.TransactionSynchronizationRegistryImple;
import com.arjuna.ats.jta.common.jtaPropertyManager;
import com.arjuna.ats.jta.recovery.XAResourceRecoveryHelper;
import com.arjuna.common.internal.util.propertyservice.BeanPopulator;
import io.fairpool.PooledDataSource;
import io.fairpool.jta.JtaDataSource;
import jakarta.transaction.TransactionManager;
import jakarta.transaction.TransactionSynchronizationRegistry;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import javax.transaction.xa.XAResource;

/** A transaction manager that opens no socket. There can be only one in a JVM. */
final class Narayana {
    private static Narayana shared;

    final Path log;
    final TransactionManager manager;
    final TransactionSynchronizationRegistry registry;

    Narayana(Path log) throws Exception {
        this.log = log;
        arjPropertyManager.getCoordinatorEnvironmentBean().setTransactionStatusManagerEnable(false);
        arjPropertyManager.getCoreEnvironmentBean().setProcessImplementationClassName(UuidProcessId.class.getName());
        arjPropertyManager.getCoreEnvironmentBean().setNodeIdentifier("shop");
        for (String store : new String[] {null, "communicationStore", "stateStore"}) {
            BeanPopulator.getNamedInstance(ObjectStoreEnvironmentBean.class, store)
                    .setObjectStoreDir(log.toString());
        }
        var recovery = recoveryPropertyManager.getRecoveryEnvironmentBean();
        recovery.setRecoveryListener(false);
        recovery.setExpiryScannerClassNames(List.of());
        recovery.setRecoveryModuleClassNames(
                List.of(AtomicActionRecoveryModule.class.getName(), XARecoveryModule.class.getName()));
        jtaPropertyManager.getJTAEnvironmentBean().setXaRecoveryNodes(List.of("shop"));
        jtaPropertyManager.getJTAEnvironmentBean().setOrphanSafetyInterval(0);
        manager = com.arjuna.ats.jta.TransactionManager.transactionManager();
        registry = new TransactionSynchronizationRegistryImple();
    }

    /** The one for all tests of this JVM. */
    static synchronized Narayana shared() throws Exception {
        if (shared == null) {
            shared = new Narayana(Files.createTempDirectory(Files.createDirectories(Path.of("target")), "transactions")
                    .toAbsolutePath());
        }
        return shared;
    }

    JtaDataSource wrap(PooledDataSource pool) {
        return new JtaDataSource(pool, manager, registry);
    }

    /** Runs both passes of a scan, without the pause between them in which live transactions would finish. */
    void recover(JtaDataSource... sources) {
        RecoveryManager recovery = RecoveryManager.manager(RecoveryManager.DIRECT_MANAGEMENT);
        XARecoveryModule module = XARecoveryModule.getRegisteredXARecoveryModule();
        XAResourceRecoveryHelper helper = new XAResourceRecoveryHelper() {
            @Override
            public boolean initialise(String parameter) {
                return true;
            }

            @Override
            public XAResource[] getXAResources() {
                return Stream.of(sources).map(JtaDataSource::recoveryResource).toArray(XAResource[]::new);
            }
        };
        module.addXAResourceRecoveryHelper(helper);
        recovery.getModules().forEach(RecoveryModule::periodicWorkFirstPass);
        recovery.getModules().forEach(RecoveryModule::periodicWorkSecondPass);
        module.removeXAResourceRecoveryHelper(helper);
    }
}
